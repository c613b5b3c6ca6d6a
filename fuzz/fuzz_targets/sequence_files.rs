#![no_main]
mr_fuzz::target!(sequence_files);
