//! Splits Go text into tokens, with each pair of brackets as one group.

use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Token {
    /// A name, a keyword or a number, and its line.
    Word(Rc<str>, usize),
    Text(Rc<str>),
    Sign(&'static str),
    /// The opening bracket, and what is inside.
    Group(u8, Rc<[Token]>),
    EndOfStatement,
}

const SIGNS: [&str; 17] =
    ["...", ":=", "==", "!=", "<=", ">=", "&&", "||", "+=", "=", ":", ",", ".", ";", "!", "&", "*"];

impl Token {
    pub fn word(&self) -> Option<&Rc<str>> {
        if let Self::Word(word, _) = self { Some(word) } else { None }
    }

    pub fn is(&self, spelling: &str) -> bool {
        match self {
            Self::Word(word, _) => **word == *spelling,
            Self::Sign(sign) => *sign == spelling,
            _ => false,
        }
    }
}

/// The tokens of `text`, which starts on the line `line` of its file.
pub fn tokens(text: &str, line: usize) -> Rc<[Token]> {
    Reader { rest: text, line }.group()
}

/// The parts before and after the first `sign` outside brackets.
pub fn split_once<'a>(tokens: &'a [Token], sign: &str) -> Option<(&'a [Token], &'a [Token])> {
    tokens.iter().position(|token| token.is(sign)).map(|at| (&tokens[..at], &tokens[at + 1..]))
}

/// The statements of a block.
pub fn statements(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.split(|token| matches!(token, Token::EndOfStatement)).filter(|part| !part.is_empty())
}

/// The items of a list with commas.
pub fn items(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.split(|token| token.is(",")).filter(|part| !part.is_empty())
}

/// The tokens on one line, without spaces.
pub fn spelling(tokens: &[Token]) -> String {
    let spell = |token: &Token| match token {
        Token::Word(word, _) => word.to_string(),
        Token::Text(text) => format!("\"{text}\""),
        Token::Sign(sign) => (*sign).to_owned(),
        Token::Group(_, inside) => format!("({})", spelling(inside)),
        Token::EndOfStatement => ";".to_owned(),
    };
    tokens.iter().map(spell).collect()
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn group(&mut self) -> Rc<[Token]> {
        let mut found = Vec::new();
        while let Some(&first) = self.rest.as_bytes().first() {
            match first {
                b' ' | b'\t' | b'\r' => self.rest = &self.rest[1..],
                b'\n' => {
                    self.take(1);
                    if !matches!(found.last(), Some(Token::Sign(_))) {
                        found.push(Token::EndOfStatement);
                    }
                }
                b'/' if self.rest.starts_with("//") => _ = self.take(self.rest.find('\n').unwrap_or(usize::MAX)),
                b'/' if self.rest.starts_with("/*") => {
                    _ = self.take(self.rest.find("*/").map_or(usize::MAX, |at| at + 2))
                }
                b'(' | b'[' | b'{' => {
                    self.take(1);
                    found.push(Token::Group(first, self.group()));
                }
                b')' | b']' | b'}' => {
                    self.take(1);
                    break;
                }
                b'"' | b'\'' | b'`' => found.push(self.text(first)),
                _ => found.push(self.word_or_sign()),
            }
        }
        found.into()
    }

    fn text(&mut self, quote: u8) -> Token {
        self.take(1);
        let mut length = 0;
        while let Some(&byte) = self.rest.as_bytes().get(length).filter(|&&byte| byte != quote) {
            length += if byte == b'\\' && quote != b'`' { 2 } else { 1 };
        }
        let text = self.take(length);
        self.take(1);
        Token::Text(text.into())
    }

    fn word_or_sign(&mut self) -> Token {
        let length = self.rest.bytes().take_while(|&byte| is_in_word(byte)).count();
        if length > 0 {
            return Token::Word(self.take(length).into(), self.line);
        }
        let sign = SIGNS.into_iter().find(|sign| self.rest.starts_with(sign)).unwrap_or("?");
        self.take(sign.len());
        Token::Sign(sign)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length.min(self.rest.len()));
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count();
        self.rest = rest;
        taken
    }
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
