#![no_main]
mr_fuzz::target!(pairs);
