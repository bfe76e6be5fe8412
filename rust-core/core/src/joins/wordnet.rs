//! Wu-Palmer similarity of nouns, from Princeton WordNet's `data.noun`.

use std::collections::HashMap;

use crate::{Result, bail};

pub struct WordNet {
    senses: HashMap<String, Vec<u32>>,
    hypernyms: HashMap<u32, Vec<u32>>,
}

impl WordNet {
    /// Takes the text of `data.noun`.
    pub fn parse(nouns: &str) -> Result<Self> {
        let mut net = Self { senses: HashMap::new(), hypernyms: HashMap::new() };
        // The licence's lines are indented.
        for (number, line) in
            nouns.lines().enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with(' '))
        {
            if net.add_synset(line).is_none() {
                bail!("line {} is no WordNet synset", number + 1);
            }
        }
        if net.senses.is_empty() {
            bail!("it holds no WordNet synsets");
        }
        Ok(net)
    }

    /// A line is its offset, two fields, its words and then its pointers, each list after its length.
    fn add_synset(&mut self, line: &str) -> Option<()> {
        let mut fields = line.split(' ');
        let synset = fields.next()?.parse().ok()?;
        for _ in 0..u8::from_str_radix(fields.nth(2)?, 16).ok()? {
            self.senses.entry(fields.next()?.to_lowercase()).or_default().push(synset);
            fields.next();
        }
        for _ in 0..fields.next()?.parse::<u16>().ok()? {
            let (kind, target) = (fields.next()?, fields.next()?.parse().ok()?);
            if kind.starts_with('@') {
                self.hypernyms.entry(synset).or_default().push(target);
            }
            fields.nth(1);
        }
        Some(())
    }

    /// The best over all senses of two lower-case nouns, with the root at depth 0; 0 for a word
    /// that WordNet lacks.
    pub fn wu_palmer(&self, a: &str, b: &str) -> f64 {
        let (Some(a), Some(b)) = (self.senses.get(a), self.senses.get(b)) else { return 0.0 };
        let above_b = self.ancestors(b);
        let through = |(common, steps): (u32, u32)| {
            let steps = f64::from(steps + above_b.get(&common)?);
            let depth = f64::from(self.depth(common));
            Some(if steps == 0.0 { 1.0 } else { 2.0 * depth / (2.0 * depth + steps) })
        };
        self.ancestors(a).into_iter().filter_map(through).fold(0.0, f64::max)
    }

    /// The fewest steps from any of `synsets` up to each synset at or above them.
    fn ancestors(&self, synsets: &[u32]) -> HashMap<u32, u32> {
        let (mut steps, mut level, mut height) = (HashMap::new(), synsets.to_vec(), 0);
        while !level.is_empty() {
            level.retain(|&synset| {
                !steps.contains_key(&synset) && steps.insert(synset, height).is_none()
            });
            level = level
                .iter()
                .filter_map(|synset| self.hypernyms.get(synset))
                .flatten()
                .copied()
                .collect();
            height += 1;
        }
        steps
    }

    fn depth(&self, synset: u32) -> u32 {
        let roots = self
            .ancestors(&[synset])
            .into_iter()
            .filter(|(above, _)| !self.hypernyms.contains_key(above));
        roots.map(|(_, steps)| steps).min().unwrap_or(0)
    }

    /// The senses of `word` and those just above them. Near synonyms have one in common.
    pub(super) fn neighbourhood(&self, word: &str) -> impl Iterator<Item = u32> {
        let senses = self.senses.get(word).into_iter().flatten();
        senses
            .flat_map(|sense| self.hypernyms.get(sense).into_iter().flatten().chain([sense]))
            .copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similarity_follows_the_depth_of_the_common_ancestor() {
        let net = WordNet::parse(
            "  1 licence\n\
             1 03 n 01 thing 0 000 | \n\
             2 03 n 01 vehicle 0 001 @ 1 n 0000 | \n\
             3 03 n 02 car 0 Automobile 0 001 @ 2 n 0000 | \n\
             4 03 n 01 bus 0 002 ~ 9 n 0000 @ 2 n 0000 | \n",
        );
        let net = net.unwrap();
        assert_eq!(
            ["automobile", "bus", "vehicle", "thing", "absent"]
                .map(|word| net.wu_palmer("car", word)),
            [1.0, 0.5, 2.0 / 3.0, 0.0, 0.0]
        );
        assert!(WordNet::parse("not wordnet").is_err());
    }
}
