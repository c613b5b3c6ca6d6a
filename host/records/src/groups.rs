use crate::Batch;

/// Keys in order, as a reducer gets them: key `k` owns the next `sizes[k]` rows of `values`.
#[derive(Debug, Clone, Default)]
pub struct Groups {
    pub keys: Batch,
    pub values: Batch,
    pub sizes: Vec<u32>,
    /// The last key has further values.
    pub unfinished: bool,
}

impl Groups {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.values.clear();
        self.sizes.clear();
        self.unfinished = false;
    }

    /// The memory that its contents take.
    #[inline]
    pub fn size(&self) -> usize {
        self.keys.size() + self.values.size() + size_of_val(self.sizes.as_slice())
    }
}
