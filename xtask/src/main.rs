//! Maintainers' tools that measure tfphantom's catalog. See `docs/sweep.md`.

mod code_fixes;
mod fixes;
mod isolation;
mod lab;
mod live;
#[path = "../../src/catalog/measured.rs"]
#[allow(dead_code, reason = "the product uses the rest")]
mod measured;
mod model;
mod plugin;
mod release;
mod schemas;
mod stub;
mod sweep;

use clap::Parser;

/// Maintainers' tools that measure tfphantom's catalog
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Record which paths of each provider are blocks, sets, computed or sensitive
    Schemas(schemas::Arguments),
    /// Collect the lasting differences and crashes that a provider's releases fixed
    Fixes(fixes::Arguments),
    /// Collect the lasting differences that changes to a provider's schemas in Go fixed
    CodeFixes(code_fixes::Arguments),
    /// Find the empty blocks, list elements and answers that crash real providers
    Sweep(sweep::Arguments),
    /// Find what comes back after an apply to a real Kubernetes API server, or to moto
    Settle(live::settle::Arguments),
    /// Count the probes that came back in a settle sweep, and that --fix=all ends
    Repair(live::settle::repair::Arguments),
    /// Show on a real Kubernetes API server that what tfphantom foresees does happen
    Lab(live::proof::Arguments),
    /// Record a configuration's plan, and what applying it does
    Record(live::record::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schemas(arguments) => schemas::run(arguments),
        Task::Fixes(arguments) => fixes::run(arguments),
        Task::CodeFixes(arguments) => code_fixes::run(arguments),
        Task::Sweep(arguments) => sweep::run(arguments),
        Task::Settle(arguments) => live::settle::run(arguments),
        Task::Repair(arguments) => live::settle::repair::run(arguments),
        Task::Lab(arguments) => live::proof::run(arguments),
        Task::Record(arguments) => live::record::run(arguments),
    }
}
