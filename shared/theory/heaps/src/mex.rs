//! Nim values straight from the mex rule.

use crate::Code;

/// The nim values of the first `heaps` heaps, `0..heaps`. Takes time quadratic in `heaps` if moves can split a heap.
pub fn nim_values(code: &Code, heaps: usize) -> Vec<u32> {
    let mut values: Vec<u32> = Vec::with_capacity(heaps);
    // Its length is a power of two above every value, and so above the nim sum of any two.
    let mut seen = vec![false];
    for heap in 0..heaps {
        seen.fill(false);
        code.options(heap).for_each(|(left, right)| seen[(values[left] ^ values[right]) as usize] = true);
        let value = seen.iter().take_while(|&&seen| seen).count();
        if value == seen.len() {
            seen.resize(2 * value, false);
        }
        values.push(value as u32);
    }
    values
}
