//! What GLSL has built in: functions, variables, layout qualifiers and extensions.
//!
//! Each has one row, which says where it exists and what it means in the IR. The front end reads a
//! row from the name to the meaning. The GLSL writer and reflection read it the other way. Every
//! table is a constant, so the front end sets nothing up at run time.
//!
//! | Module | Rows |
//! |---|---|
//! | [`function`] | Built-in functions, whose overloads are the patterns of [`signature`] |
//! | [`variable`] | Built-in variables and constants |
//! | [`scalar`] | The names of scalar types |
//! | [`layout`] | Layout qualifiers, image formats, and keywords that are decorations |
//! | [`availability`] | Extensions, and the stages and versions that the other rows name |

#![forbid(unsafe_code)]

pub mod availability;
pub mod function;
pub mod layout;
pub mod scalar;
pub mod signature;
pub mod variable;
