#![no_main]
mr_fuzz::target!(shuffle_files);
