//! A trace without its checksums and compression, so that a mutation reaches the parsers.
//!
//! An input is a run of pieces: a kind (one byte), a length (two bytes) and that many bytes.

const HEADER: &[u8] = b"\x89GTRACE\n\x01\0\0\0";
const MAGIC: &[u8] = b"\xc7gck";
const PREFIX_BYTES: usize = 20;

/// Begins a chunk.
const HEAD: u8 = 0;
/// A chunk's whole body.
const EVENTS: u8 = 1;
const COLUMN: u8 = 2;
/// Goes into the body as it is. Any other kind goes into the file as it is.
const RAW_BODY: u8 = 3;

/// The trace that `input` stands for.
pub fn pack(mut input: &[u8]) -> Vec<u8> {
    let mut file = HEADER.to_vec();
    let (mut head, mut body) = (None, Vec::new());
    while let Some((&[kind, low, high], rest)) = input.split_first_chunk() {
        let piece;
        (piece, input) = rest.split_at(rest.len().min(u16::from_le_bytes([low, high]).into()));
        match kind {
            HEAD => put_chunk(&mut file, head.replace(piece), &mut body),
            EVENTS => body.extend(stored(piece)),
            COLUMN if piece.is_empty() => body.push(0),
            COLUMN => {
                let frame = stored(piece);
                let length = frame.len();
                body.extend([
                    length as u8 | 0x80,
                    (length >> 7) as u8 | 0x80,
                    (length >> 14) as u8,
                ]);
                body.extend(frame);
            }
            RAW_BODY => body.extend(piece),
            _ => file.extend(piece),
        }
    }
    put_chunk(&mut file, head, &mut body);
    file
}

/// The input that stands for an intact trace.
pub fn unpack(trace: &[u8]) -> Vec<u8> {
    let mut input = Vec::new();
    let mut put = |kind: u8, piece: &[u8]| {
        let length = u16::try_from(piece.len()).unwrap_or(u16::MAX);
        input.push(kind);
        input.extend(length.to_le_bytes());
        input.extend(&piece[..length.into()]);
    };
    let mut rest = &trace[HEADER.len()..];
    while let Some(prefix) = rest.split_off(..PREFIX_BYTES) {
        let [head, mut body] = [1, 2].map(|field| {
            let length = u32::from_le_bytes(prefix.as_chunks().0[field]);
            rest.split_off(..length as usize).unwrap_or_default()
        });
        put(HEAD, head);
        if let Ok(events) = zstd::decode_all(body) {
            put(EVENTS, &events);
            continue;
        }
        while let Some(last) = body.iter().position(|byte| *byte < 0x80) {
            let digits = body.split_off(..last + 1).unwrap_or_default().iter().rev();
            let length = digits.fold(0, |length, digit| length << 7 | usize::from(digit & 0x7f));
            let column = body.split_off(..length).unwrap_or_default();
            put(COLUMN, &zstd::decode_all(column).unwrap_or_default());
        }
    }
    input
}

fn put_chunk(file: &mut Vec<u8>, head: Option<&[u8]>, body: &mut Vec<u8>) {
    let Some(head) = head else { return };
    let fields = [head.len() as u32, body.len() as u32, crc32fast::hash(body)];
    let prefix = [MAGIC, fields.map(u32::to_le_bytes).as_flattened()].concat();
    file.extend(&prefix);
    file.extend(crc32fast::hash(&[&prefix, head].concat()).to_le_bytes());
    file.extend(head);
    file.append(body);
}

/// A zstd frame of one uncompressed block (RFC 8878), which costs nothing to make.
fn stored(bytes: &[u8]) -> Vec<u8> {
    const ONE_SEGMENT_OF_KNOWN_SIZE: &[u8] = b"\x28\xb5\x2f\xfd\xa0";
    let size = bytes.len() as u32;
    let last_raw_block = &(size << 3 | 1).to_le_bytes()[..3];
    [ONE_SEGMENT_OF_KNOWN_SIZE, &size.to_le_bytes(), last_raw_block, bytes].concat()
}
