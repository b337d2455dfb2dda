//! What an unquoted YAML value means to Kubernetes, which reads YAML 1.1: `yes` is true, and `0644` is 420.

use std::borrow::Cow;

/// The value as JSON, or `None` if it is text.
pub fn resolve(plain: &str) -> Option<Cow<'static, str>> {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => Some("null".into()),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some("true".into()),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some("false".into()),
        _ if plain.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            let digits = plain.replace('_', "");
            integer(&digits).or_else(|| fraction(&digits)).map(Cow::Owned)
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<String> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if text.starts_with('-') { -size } else { size }.to_string())
}

/// A whole number loses its `.0`, as it does on its way to the API server.
fn fraction(text: &str) -> Option<String> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    Some(if (1e-6..1e21).contains(&number.abs()) || number == 0.0 { number.to_string() } else { format!("{number:e}") })
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn booleans_and_numbers_are_those_of_yaml_1_1() {
        let cases = "yes=true Off=false ~=null 0644=420 0o17=15 0x1F=31 -0b11=-3 1_000=1000 08=8 1e3=1000 1.50=1.5 0=0";
        for (plain, json) in cases.split(' ').filter_map(|case| case.split_once('=')) {
            assert_eq!(resolve(plain).as_deref(), Some(json), "{plain}");
        }
    }

    #[test]
    fn what_only_looks_like_one_is_text() {
        for plain in ["yEs", "100m", "1.2.3", "12:30", "2024-01-01", "-", "--flag", ".", "0x", "-inf", "1e999", "++1"] {
            assert_eq!(resolve(plain), None, "{plain}");
        }
    }
}
