//! Protocol Buffers' wire format, field by field. Encoded fields can be joined, so the part that
//! slices share is encoded once, which generated message types would not allow.

#[derive(Default)]
pub struct Message(pub Vec<u8>);

impl Message {
    #[inline(always)]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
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
