#![no_main]
mr_fuzz::target!(keyed_lines);
