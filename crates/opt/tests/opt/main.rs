//! The structurizer on random graphs, and through its interface. Other tests of passes are files.

mod structurize;
