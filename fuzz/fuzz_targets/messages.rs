#![no_main]
mr_fuzz::target!(messages);
