//! Reads Hive's spelling of a type.

use std::str::FromStr;

use super::{Field, HiveType, MAX_DECIMAL_PRECISION, MAX_TYPE_DEPTH};
use crate::{Context, Error, Result, bail};

impl FromStr for HiveType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text };
        let parsed = parser.hive_type(0).and_then(|parsed| match parser.rest.trim() {
            "" => Ok(parsed),
            rest => bail!("unexpected {rest:.20}"),
        });
        parsed.context(|| format!("the type {text:.200} is not valid"))
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn hive_type(&mut self, depth: usize) -> Result<HiveType> {
        if depth > MAX_TYPE_DEPTH {
            bail!("it nests more than {MAX_TYPE_DEPTH} levels deep");
        }
        let keyword = self.take_while(|c| c.is_ascii_alphabetic() || c == '_' || c == ' ');
        Ok(match keyword.to_ascii_lowercase().as_str() {
            "void" => HiveType::Void,
            "boolean" => HiveType::Boolean,
            "tinyint" => HiveType::TinyInt,
            "smallint" => HiveType::SmallInt,
            "int" | "integer" => HiveType::Int,
            "bigint" => HiveType::BigInt,
            "float" => HiveType::Float,
            "double" | "double precision" => HiveType::Double,
            "decimal" | "numeric" => self.decimal()?,
            "string" => HiveType::String,
            "varchar" => HiveType::Varchar(self.length()?),
            "char" => HiveType::Char(self.length()?),
            "binary" => HiveType::Binary,
            "date" => HiveType::Date,
            "timestamp" => HiveType::Timestamp,
            "timestamp with local time zone" => {
                // Hive may append the session's zone, which does not change the instant.
                if self.eat('(') {
                    self.take_while(|c| c != ')');
                    self.require(')')?;
                }
                HiveType::TimestampLocalZone
            }
            "interval_year_month" => HiveType::IntervalYearMonth,
            "interval_day_time" => HiveType::IntervalDayTime,
            "array" => match <[_; 1]>::try_from(self.list(|p| p.hive_type(depth + 1))?) {
                Ok([element]) => HiveType::Array(Box::new(element)),
                Err(_) => bail!("an array takes one type"),
            },
            "map" => match <[_; 2]>::try_from(self.list(|p| p.hive_type(depth + 1))?) {
                Ok([key, value]) => HiveType::Map(Box::new(key), Box::new(value)),
                Err(_) => bail!("a map takes two types"),
            },
            "struct" => HiveType::Struct(self.list(|p| p.field(depth + 1))?),
            "uniontype" => HiveType::Union(self.list(|p| p.hive_type(depth + 1))?),
            _ => bail!("Hive has no type named \"{keyword:.40}\""),
        })
    }

    fn decimal(&mut self) -> Result<HiveType> {
        let (mut precision, mut scale) = (10, 0);
        if self.eat('(') {
            precision = self.number()?;
            if self.eat(',') {
                scale = self.number()?;
            }
            self.require(')')?;
        }
        if !(1..=MAX_DECIMAL_PRECISION).contains(&precision) || scale > precision {
            bail!("a decimal has 1 to {MAX_DECIMAL_PRECISION} digits, and no more after the point");
        }
        Ok(HiveType::Decimal { precision, scale })
    }

    fn length(&mut self) -> Result<u32> {
        self.require('(')?;
        let length = self.number()?;
        self.require(')')?;
        Ok(length)
    }

    fn field(&mut self, depth: usize) -> Result<Field> {
        let name = if self.eat('`') {
            self.quoted_name()?
        } else {
            self.take_while(|c| c != ':').to_owned()
        };
        self.require(':')?;
        Ok(Field::new(name, self.hive_type(depth)?))
    }

    fn quoted_name(&mut self) -> Result<String> {
        let mut name = String::new();
        loop {
            let Some((part, rest)) = self.rest.split_once('`') else {
                bail!("a backtick is not closed");
            };
            name.push_str(part);
            self.rest = rest.strip_prefix('`').unwrap_or(rest);
            if !rest.starts_with('`') {
                return Ok(name);
            }
            name.push('`');
        }
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.require('<')?;
        let mut items = Vec::new();
        while !self.eat('>') {
            if !items.is_empty() {
                self.require(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        let digits = self.take_while(|c| c.is_ascii_digit() || c == ' ');
        digits.parse().map_err(|_| Error::new(format_args!("\"{digits:.20}\" is not a valid size")))
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let (taken, rest) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
        self.rest = rest;
        taken.trim_end()
    }

    fn eat(&mut self, sign: char) -> bool {
        let rest = self.rest.trim_start().strip_prefix(sign);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn require(&mut self, sign: char) -> Result<()> {
        if !self.eat(sign) {
            bail!("expected '{sign}' before \"{:.20}\"", self.rest);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_print_as_they_parse() {
        for text in [
            "struct<b:decimal(20,0),c:map<string,array<char(3)>>>",
            "struct<`a.b`:int,`x``y`:uniontype<int,timestamp with local time zone>,``:void>",
            "struct<>",
        ] {
            assert_eq!(text.parse::<HiveType>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn case_and_spaces_do_not_matter() {
        let parsed: HiveType = " MAP < STRING , DECIMAL( 7, 2 ) > ".parse().unwrap();
        assert_eq!(parsed.to_string(), "map<string,decimal(7,2)>");
    }

    #[test]
    fn bad_types_are_refused_with_the_cause() {
        let deep = "array<".repeat(100_000);
        for (text, cause) in [
            ("decimal(39,0)", "1 to 38 digits"),
            ("text", "no type named \"text\""),
            ("map<int>", "two types"),
            ("struct<a:int", "expected ','"),
            ("int>", "unexpected >"),
            (&deep, "100 levels"),
        ] {
            let message = text.parse::<HiveType>().unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
