#![no_main]

raddle_fuzz::target!(dispatch);
