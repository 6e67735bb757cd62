//! `doorsign._core`: conversions between Python and the Rust crates, and nothing else.

mod bulk;
mod convert;
mod exchange;
mod gate;
mod guard;
mod permit;
mod process;
mod robots;
mod settings;
mod task;
mod tools;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    const MOST_REDIRECTS: usize = doorsign_gate::MOST_REDIRECTS;
    #[pymodule_export]
    const MAX_ROBOTS_BYTES: usize = doorsign::MAX_ROBOTS_BYTES;
    #[pymodule_export]
    const MAX_PAGE_BYTES: usize = doorsign_page::MAX_PAGE_BYTES;

    #[pymodule_export]
    use crate::bulk::{
        Batches, NativeFilter, is_index, is_warc, origins, records_of_table, records_of_warc,
    };
    #[pymodule_export]
    use crate::exchange::{Exchange, read_answer};
    #[pymodule_export]
    use crate::gate::{
        NativeGate, SitemapWalk, Terms, bears, browser_failure, is_key_text, refusal,
    };
    #[pymodule_export]
    use crate::guard::{NativeGuard, is_browser};
    #[pymodule_export]
    use crate::permit::NativePermit;
    #[pymodule_export]
    use crate::process::{after_fork, before_fork, next_token};
    #[pymodule_export]
    use crate::robots::{Policy, Robots};
    #[pymodule_export]
    use crate::task::Task;
    #[pymodule_export]
    use crate::tools::{diff, fix, lint, main, page, read_sitemap};

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::process::close_stores_at_exit();
        Ok(())
    }
}
