//! Reads the names of tables and columns as words.

use super::wordnet::WordNet;

/// Words that say "this identifies something", and nothing about what.
const KEY_WORDS: [&str; 12] =
    ["id", "sk", "key", "fk", "pk", "code", "cod", "cd", "codigo", "ref", "uuid", "guid"];
/// These do so only at the end: `order_number`, but not `number_of_orders`.
const FINAL_KEY_WORDS: [&str; 9] = ["no", "nr", "nbr", "num", "number", "by", "to", "via", "from"];
const GLUED_KEY_WORDS: [&str; 6] = ["id", "key", "code", "no", "number", "num"];
const TABLE_NOISE: [&str; 12] = [
    "dim",
    "dimension",
    "fact",
    "fct",
    "tbl",
    "tb",
    "table",
    "stg",
    "raw",
    "master",
    "lookup",
    "lkp",
];
const MAX_PREFIX_LETTERS: usize = 4;
/// Wu-Palmer similarity from which two words count as one thing.
pub const SYNONYMS: f64 = 0.9;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Name {
    /// In lower case and singular, without key words and without the table's prefix.
    pub words: Vec<String>,
    /// Which word names the thing; the others give its role, as `ship` does in `ship_address_id`.
    pub head: usize,
    pub key_word: Option<&'static str>,
}

impl Name {
    pub fn of_table(name: &str) -> Self {
        let mut words = split(name);
        let is_noise = |word: &String| {
            word.len() < 2
                || TABLE_NOISE.contains(&word.as_str())
                || word.starts_with(|c: char| c.is_numeric())
        };
        if !words.iter().all(is_noise) {
            words.retain(|word| !is_noise(word));
        }
        let words: Vec<String> = words.iter().map(|word| singular(word)).collect();
        Self { head: words.len().saturating_sub(1), words, key_word: None }
    }

    /// A short first word that nearly all columns share, as in `ss_item_sk`, is dropped.
    pub fn of_columns(names: &[&str]) -> Vec<Self> {
        let mut columns: Vec<Vec<String>> = names.iter().map(|name| split(name)).collect();
        let prefix = columns
            .get(columns.len() / 2)
            .and_then(|words| words.first())
            .cloned()
            .unwrap_or_default();
        let has_prefix = |words: &Vec<String>| words.len() > 1 && words[0] == prefix;
        let sharing = columns.iter().filter(|words| has_prefix(words)).count();
        if prefix.len() <= MAX_PREFIX_LETTERS
            && prefix != "id"
            && sharing > 1
            && 5 * sharing >= 4 * columns.len()
        {
            columns
                .iter_mut()
                .filter(|words| has_prefix(words))
                .for_each(|words| drop(words.remove(0)));
        }
        columns.into_iter().map(Self::of_words).collect()
    }

    fn of_words(mut all: Vec<String>) -> Self {
        // `address1_id` and `team_id_2` are roles of an address and of a team.
        all.retain(|word| !word.starts_with(|c: char| c.is_numeric()));
        if let Some(last) = all.pop() {
            let is_key_word =
                FINAL_KEY_WORDS.contains(&last.as_str()) || KEY_WORDS.contains(&last.as_str());
            let stem = GLUED_KEY_WORDS
                .iter()
                .find_map(|key| last.strip_suffix(key))
                .filter(|stem| stem.len() >= 3 && !is_key_word);
            let (stem, rest) = last.split_at(stem.map_or(0, str::len));
            all.extend([stem, rest].into_iter().filter(|word| !word.is_empty()).map(str::to_owned));
        }
        let (mut name, mut head) = (Self::default(), None);
        for (at, word) in all.iter().enumerate() {
            let finals = if at + 1 == all.len() { &FINAL_KEY_WORDS[..] } else { &[] };
            match KEY_WORDS.iter().chain(finals).find(|key| *key == word) {
                Some(key) => {
                    (name.key_word, head) =
                        (Some(*key), head.or(Some(name.words.len().saturating_sub(1))))
                }
                None => name.words.push(singular(word)),
            }
        }
        name.head = head.unwrap_or(name.words.len().saturating_sub(1));
        name
    }

    pub fn is_key(&self) -> bool {
        self.key_word.is_some()
    }

    pub fn head(&self) -> &str {
        self.words.get(self.head).map_or("", String::as_str)
    }
}

/// At separators, at capitals and at digits: `HTTPStatus2_id` is http, status, 2, id.
fn split(name: &str) -> Vec<String> {
    let characters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (at, &character) in characters.iter().enumerate() {
        let (before, after) = (characters[at.saturating_sub(1)], characters.get(at + 1));
        let starts_word = character.is_uppercase()
            && (before.is_lowercase() || after.is_some_and(|c| c.is_lowercase()));
        if starts_word
            || !character.is_alphanumeric()
            || character.is_numeric() != before.is_numeric()
        {
            words.push(String::new());
        }
        if let (Some(word), true) = (words.last_mut(), character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

fn singular(word: &str) -> String {
    const ENDINGS: [(&str, &str); 11] = [
        ("people", "person"),
        ("ies", "y"),
        ("sses", "ss"),
        ("xes", "x"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("tuses", "tus"),
        ("ss", "ss"),
        ("tus", "tus"),
        ("ie", "y"),
        ("s", ""),
    ];
    let ending = ENDINGS
        .iter()
        .find_map(|(plural, one)| Some(format!("{}{one}", word.strip_suffix(plural)?)));
    ending.filter(|one| one.len() >= 3).unwrap_or_else(|| word.to_owned())
}

/// Compares words and names, with WordNet if there is one.
#[derive(Clone, Copy)]
pub(super) struct Matcher<'a>(pub Option<&'a WordNet>);

impl Matcher<'_> {
    /// How surely two words mean one thing, from 0 to 1.
    pub fn words(self, a: &str, b: &str) -> f64 {
        let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        let is_abbreviation = || {
            // It keeps the first letter and drops the late vowels: dept, acct, mgr.
            let mut rest = long.chars();
            short.chars().next() == long.chars().next()
                && !short.chars().skip(2).any(|letter| "aeiou".contains(letter))
                && short.chars().all(|letter| rest.any(|other| other == letter))
        };
        match short.len() {
            0 => 0.0,
            _ if a == b => 1.0,
            3.. if long.starts_with(short) => 0.85,
            4.. if long.ends_with(short) => 0.8,
            3.. if is_abbreviation() => 0.75,
            _ if self.0.is_some_and(|net| net.wu_palmer(a, b) >= SYNONYMS) => 0.75,
            _ => 0.0,
        }
    }

    fn best(self, word: &str, among: &[String]) -> f64 {
        among.iter().map(|other| self.words(word, other)).fold(0.0, f64::max)
    }

    /// The share of `words` that are found `among` others.
    fn share(self, words: &[String], among: &[String]) -> f64 {
        words.iter().map(|word| self.best(word, among)).sum::<f64>() / words.len().max(1) as f64
    }

    /// How surely `name` speaks of `thing`. The words of `context` may complete it, as the table
    /// `orders` does when its `status_id` speaks of `order_status`.
    pub fn refers(self, name: &Name, context: &Name, thing: &Name) -> f64 {
        if name.words.is_empty() || thing.words.is_empty() {
            return 0.0;
        }
        let (glued, glued_thing) = (name.words[..=name.head].concat(), thing.words.concat());
        let initials: String = thing.words.iter().filter_map(|word| word.chars().next()).collect();
        let completeness = thing
            .words
            .iter()
            .map(|word| self.best(word, &name.words).max(0.9 * self.best(word, &context.words)));
        let completeness = completeness.sum::<f64>() / thing.words.len() as f64;
        let explained = self.share(&name.words, &thing.words);
        let by_words = match self.words(name.head(), thing.head()) {
            // `customer_type_id` is no customer.
            0.0 => 0.45 * completeness * explained.sqrt(),
            head => head * (0.65 + 0.25 * completeness + 0.1 * explained),
        };
        let by_spelling = match () {
            () if glued == glued_thing => 1.0,
            () if initials.len() > 1 && name.head() == initials => 0.75,
            () => 0.0,
        };
        by_words.max(by_spelling)
    }

    /// How alike two columns' names are, from 0 to 1.
    pub fn alike(self, a: &Name, b: &Name) -> f64 {
        match (a.words.concat() == b.words.concat(), a.is_key() == b.is_key()) {
            (true, true) => 1.0,
            (true, false) => 0.8,
            _ => (self.share(&a.words, &b.words) + self.share(&b.words, &a.words)) * 0.45,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_in_any_style() {
        for (name, words, head, is_key) in [
            ("BillToCustomerID", "bill to customer", "customer", true),
            ("CUSTKEY", "cust", "cust", true),
            ("id_cliente_origem", "cliente origem", "cliente", true),
            ("number_of_orders", "number of order", "order", false),
            ("HTTPStatus2", "http status", "status", false),
            ("id", "", "", true),
        ] {
            let name = Name::of_columns(&[name]).remove(0);
            assert_eq!(
                (name.words.join(" ").as_str(), name.head(), name.is_key()),
                (words, head, is_key)
            );
        }
        assert_eq!(Name::of_table("DimProductCategories").words, ["product", "category"]);
        assert_eq!(Name::of_columns(&["ss_item_sk", "ss_price"])[0].words, ["item"]);
    }
}
