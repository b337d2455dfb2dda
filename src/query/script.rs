//! Splits a script into statements, at the semicolons that are outside quotes and comments.

use anyhow::{Context, Result};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};

fn tokens(script: &str) -> Result<Vec<Token>> {
    Tokenizer::new(&GenericDialect, script).with_unescape(false).tokenize().context("the SQL is not valid")
}

fn is_word(token: &Token) -> bool {
    !matches!(token, Token::Whitespace(_))
}

pub fn statements(script: &str) -> Result<Vec<String>> {
    let tokens = tokens(script)?;
    let statements = tokens.split(|token| *token == Token::SemiColon).filter(|tokens| tokens.iter().any(is_word));
    Ok(statements.map(|tokens| tokens.iter().map(Token::to_string).collect()).collect())
}

pub fn ends_statement(script: &str) -> bool {
    tokens(script).is_ok_and(|tokens| tokens.into_iter().rfind(is_word) == Some(Token::SemiColon))
}

#[cfg(test)]
mod tests {
    #[test]
    fn statements_keep_their_text() {
        let script = "select 'a;''b\\n' as \"x;\" -- c;\n; ;select 2";
        assert_eq!(super::statements(script).unwrap(), ["select 'a;''b\\n' as \"x;\" -- c;\n", "select 2"]);
    }
}
