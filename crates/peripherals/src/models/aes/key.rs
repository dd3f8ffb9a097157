//! AES on one block, and the key from which the accelerator decrypts: the end of the key schedule
//! (FIPS 197, 5.2).

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::hazmat::{cipher_round, inv_mix_columns};
use aes::{Aes128, Aes192, Aes256, Block};

/// `block`, encrypted or decrypted with `key`, which has 16, 24 or 32 bytes.
pub(super) fn cipher(key: &[u8], block: [u8; 16], decrypts: bool) -> [u8; 16] {
    fn with<
        C: KeyInit + BlockCipherEncrypt<BlockSize = aes::cipher::consts::U16> + BlockCipherDecrypt,
    >(
        key: &[u8],
        block: &mut Block,
        decrypts: bool,
    ) {
        let cipher = C::new_from_slice(key).expect("its length has chosen the cipher");
        if decrypts {
            cipher.decrypt_block(block)
        } else {
            cipher.encrypt_block(block)
        }
    }
    let mut block = Block::from(block);
    match key.len() {
        16 => with::<Aes128>(key, &mut block, decrypts),
        24 => with::<Aes192>(key, &mut block, decrypts),
        _ => with::<Aes256>(key, &mut block, decrypts),
    }
    block.into()
}

/// SubWord. If all columns are equal, ShiftRows does nothing, so a round with its MixColumns undone
/// is just the S-box.
fn substituted(word: u32) -> u32 {
    let mut block = Block::from_fn(|index| word.to_le_bytes()[index % 4]);
    cipher_round(&mut block, &Block::default());
    inv_mix_columns(&mut block);
    u32::from_le_bytes([block[0], block[1], block[2], block[3]])
}

/// Moves `key` from the first words of its schedule to the last, or back.
pub(super) fn follow_schedule(key: &mut [u8], is_forwards: bool) {
    const ROUND_CONSTANTS: [u32; 10] = [1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36];
    let (words, _) = key.as_chunks_mut::<4>();
    let (length, end) = (words.len(), 4 * (words.len() + 7));
    if !is_forwards {
        words.rotate_right(end % length);
    }
    // Word i takes the place of word i - length. The step is its own inverse.
    for step in length..end {
        let index = if is_forwards {
            step
        } else {
            end - 1 + length - step
        };
        let before = u32::from_le_bytes(words[(index - 1) % length]);
        let change = match index % length {
            0 => substituted(before.rotate_right(8)) ^ ROUND_CONSTANTS[index / length - 1],
            4 if length == 8 => substituted(before),
            _ => before,
        };
        words[index % length] = (u32::from_le_bytes(words[index % length]) ^ change).to_le_bytes();
    }
    if is_forwards {
        words.rotate_left(end % length);
    }
}
