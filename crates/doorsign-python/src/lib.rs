//! `doorsign._core`: conversions between Python and the Rust crates, and nothing else.

mod bulk;
mod convert;
mod driven;
mod gate;
mod robots;
mod tools;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    const MOST_REDIRECTS: usize = doorsign_net::internal::MOST_REDIRECTS;

    #[pymodule_export]
    use crate::bulk::{Batches, NativeFilter, is_warc, origins, records_of_table, records_of_warc};
    #[pymodule_export]
    use crate::driven::{Download, DrivenGate};
    #[pymodule_export]
    use crate::gate::{NativeGate, NativePermit, SitemapWalk};
    #[pymodule_export]
    use crate::robots::{Policy, Robots};
    #[pymodule_export]
    use crate::tools::{diff, fix, lint, main, page, read_sitemap};
}
