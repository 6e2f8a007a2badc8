//! Tokens, as the lexer makes them and the preprocessor passes them on.

use crate::syntax::symbol::{Symbol, Symbols};
use crate::syntax::word::Keyword;

/// A token. It holds no text: a name, number or string is an interned [`Symbol`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    /// Whether white space or a comment comes before it.
    pub(crate) spaced: bool,
    /// Whether it names a macro that was being expanded when it was read, and so never expands.
    pub(crate) painted: bool,
    pub(crate) symbol: Symbol,
    /// Where it is spelt; see [`Sources`](crate::syntax::source::Sources).
    pub(crate) position: u32,
    /// The macro expansion that produced it, counted from 1, or 0.
    pub(crate) expansion: u32,
}

impl Token {
    pub(crate) fn new(kind: Kind, symbol: Symbol, position: u32) -> Self {
        Self { kind, spaced: false, painted: false, symbol, position, expansion: 0 }
    }

    /// How it is spelt.
    pub(crate) fn text(self, symbols: &Symbols) -> &str {
        self.kind.spelling().unwrap_or_else(|| symbols.text(self.symbol))
    }
}

macro_rules! kinds {
    ($($punctuation:ident $spelling:literal)*) => {
        /// What a token is. Only the preprocessor's output tells keywords from identifiers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind {
            Identifier,
            Keyword(Keyword),
            TypeName,
            Reserved,
            /// Anything that starts like a number.
            Number,
            /// A string, with its quotes.
            String,
            /// A character that starts no token.
            Stray,
            /// A `#` that starts a line.
            Directive,
            /// In a macro's body, the parameter with this number.
            Parameter(u8),
            /// Marks where the expansion of the macro `symbol` ends.
            EndOfMacro,
            /// The end of a file, of a directive's line, or of a macro's argument.
            End,
            $($punctuation,)*
        }

        impl Kind {
            /// How every token of this kind is spelt, if all are alike.
            pub(crate) fn spelling(self) -> Option<&'static str> {
                match self {
                    $(Self::$punctuation => Some($spelling),)*
                    Self::Directive => Some("#"),
                    Self::End => Some(""),
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Comma "," Colon ":" Semicolon ";" Question "?" Hash "#" Paste "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Tilde "~" Bang "!"
    Increment "++" Decrement "--" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!="
    Ampersand "&" Bar "|" Caret "^" And "&&" Or "||" Xor "^^"
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/="
    PercentAssign "%=" ShiftLeftAssign "<<=" ShiftRightAssign ">>=" AmpersandAssign "&="
    BarAssign "|=" CaretAssign "^="
}

impl Kind {
    /// How tightly a binary operator binds, from 1 up. The preprocessor and the parser agree.
    #[inline]
    pub(crate) fn precedence(self) -> Option<u8> {
        Some(match self {
            Self::Or => 1,
            Self::Xor => 2,
            Self::And => 3,
            Self::Bar => 4,
            Self::Caret => 5,
            Self::Ampersand => 6,
            Self::Equal | Self::NotEqual => 7,
            Self::Less | Self::Greater | Self::LessEqual | Self::GreaterEqual => 8,
            Self::ShiftLeft | Self::ShiftRight => 9,
            Self::Plus | Self::Minus => 10,
            Self::Star | Self::Slash | Self::Percent => 11,
            _ => return None,
        })
    }

    /// The operator of a compound assignment, or `Assign` itself.
    #[inline]
    pub(crate) fn assigned_operator(self) -> Option<Self> {
        Some(match self {
            Self::Assign => Self::Assign,
            Self::PlusAssign => Self::Plus,
            Self::MinusAssign => Self::Minus,
            Self::StarAssign => Self::Star,
            Self::SlashAssign => Self::Slash,
            Self::PercentAssign => Self::Percent,
            Self::ShiftLeftAssign => Self::ShiftLeft,
            Self::ShiftRightAssign => Self::ShiftRight,
            Self::AmpersandAssign => Self::Ampersand,
            Self::BarAssign => Self::Bar,
            Self::CaretAssign => Self::Caret,
            _ => return None,
        })
    }
}

/// Writes an operator or other punctuation as it is spelt.
impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.spelling().unwrap_or_default())
    }
}
