//! Protocol Buffers' wire format, field by field. Encoded fields can be joined, so the part that
//! slices share is encoded once, which generated message types would not allow.

#[derive(Default)]
pub struct Message(pub Vec<u8>);

impl Message {
    #[inline(always)]
    fn varint(&mut self, mut value: u64) {
        if (0x80..1 << 56).contains(&value) {
            return self.time_sized_varint(value);
        }
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    /// Spreads up to eight groups of seven bits over the bytes of one word, and stores that.
    #[inline(always)]
    fn time_sized_varint(&mut self, value: u64) {
        let spread = |word: u64, low: u64, by: u32| word & low | (word & !low) << by;
        let word = spread(value, 0x0fff_ffff, 4);
        let word = spread(word, 0x0000_3fff_0000_3fff, 2);
        let word = spread(word, 0x007f_007f_007f_007f, 1);
        let (last, start) = (word.ilog2() / 8, self.0.len());
        let goes_on = 0x8080_8080_8080_8080 & ((1 << (8 * last)) - 1);
        self.0.extend_from_slice(&(word | goes_on).to_le_bytes());
        self.0.truncate(start + last as usize + 1);
    }

    #[inline(always)]
    pub fn number(&mut self, field: u64, value: impl Into<u64>) -> &mut Self {
        self.varint(field << 3);
        self.varint(value.into());
        self
    }

    #[inline(always)]
    pub fn fixed(&mut self, field: u64, value: u64) -> &mut Self {
        self.varint(field << 3 | 1);
        self.0.extend(value.to_le_bytes());
        self
    }

    #[inline(always)]
    pub fn text(&mut self, field: u64, text: &str) -> &mut Self {
        self.nested(field, |body| body.join(text.as_bytes()))
    }

    #[inline(always)]
    pub fn join(&mut self, encoded: &[u8]) -> &mut Self {
        self.0.extend_from_slice(encoded);
        self
    }

    #[inline(always)]
    pub fn nested(
        &mut self,
        field: u64,
        fill: impl FnOnce(&mut Message) -> &mut Message,
    ) -> &mut Self {
        self.varint(field << 3 | 2);
        self.0.push(0);
        let start = self.0.len();
        fill(self);
        match self.0.len() - start {
            short @ ..0x80 => self.0[start - 1] = short as u8,
            long => {
                let end = self.0.len();
                self.varint(long as u64);
                let length_bytes = self.0.len() - end;
                let mut length = [0; 10];
                length[..length_bytes].copy_from_slice(&self.0[end..]);
                self.0.copy_within(start..end, start - 1 + length_bytes);
                self.0[start - 1..][..length_bytes].copy_from_slice(&length[..length_bytes]);
                self.0.pop();
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_read_back() {
        for value in (0..64).flat_map(|bit| [1 << bit, (1 << bit) - 1, (u64::MAX / 3) >> bit]) {
            let mut message = Message::default();
            message.varint(value);
            let (last, others) = message.0.split_last().unwrap();
            assert!(*last < 0x80 && others.iter().all(|byte| *byte >= 0x80));
            let read = message.0.iter().rfold(0, |high, byte| high << 7 | u64::from(byte & 0x7f));
            assert_eq!(read, value);
        }
    }
}
