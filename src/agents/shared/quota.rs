//! What an agent has said in passing of its plan's windows, kept for when it cannot be asked.

use crate::model::{QuotaWindow, Timestamp};

#[derive(Default)]
pub struct HeardWindows(Vec<QuotaWindow>);

impl HeardWindows {
    /// A report replaces the earlier one of its window whole, since an old figure may be of a period that has ended.
    pub fn note(&mut self, heard: QuotaWindow) {
        match self.0.iter_mut().find(|known| known.window == heard.window) {
            Some(known) => *known = heard,
            None => self.0.push(heard),
        }
    }

    /// Nothing is known of a window that has been reset since it was heard of.
    pub fn at(&self, now: Timestamp) -> Vec<QuotaWindow> {
        let current = |known: &QuotaWindow| match known.resets_at {
            Some(reset) if reset.timestamp() <= now => QuotaWindow::new(&known.window, None, None),
            _ => known.clone(),
        };
        self.0.iter().map(current).collect()
    }
}
