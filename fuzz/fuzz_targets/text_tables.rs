#![no_main]
mr_fuzz::target!(text_tables);
