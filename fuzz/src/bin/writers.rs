#![no_main]

raddle_fuzz::target!(writers);
