//! Terraform's source. For any expression it answers three questions: what it evaluates to and what feeds it
//! (`evaluate`, or `references` where there is only a plan's account of it), and exactly where it is written (`locate`).

mod declare;
pub mod edit;
pub mod evaluate;
pub mod excerpt;
mod files;
pub mod hcl;
mod json;
mod loader;
pub mod locate;
pub mod lock;
mod problem;
pub mod references;
pub mod terragrunt;
pub mod tree;
mod workspace;

pub use self::files::{Disk, Files, FolderEntry, MemoryFiles, joined, names_host, seen_from};
pub use self::loader::{data_folder, is_local_source, is_source_file, read_values_file};
pub use self::problem::Problem;
pub use self::workspace::Workspace;
