//! Carrying an MCP server's own result past the ledger, which keeps one value, to the MCP endpoint.
//!
//! A tool's body runs in the task of the request that called it, so the task holds the result.

use std::cell::Cell;

use serde_json::Value;

use crate::addition::Addition;

tokio::task_local! {
    static ORIGINAL: Cell<Option<Value>>;
}

/// Awaits `execution`, and gives the result that a server sent during it, if one did.
pub(crate) async fn during<T>(execution: impl Future<Output = T>) -> (T, Option<Value>) {
    let watched = async {
        let done = execution.await;
        (done, ORIGINAL.with(Cell::take))
    };
    ORIGINAL.scope(Cell::new(None), watched).await
}

/// Hands a server's result to [`during`]. In the built-in loop nobody takes it.
#[cfg(feature = "mcp")]
pub(crate) fn offer(result: Value) {
    let _ = ORIGINAL.try_with(|original| original.set(Some(result)));
}

/// Call this from a tool's body after making `addition` in its result. If the tool is an MCP server's,
/// a client of the MCP endpoint then gets the addition too.
pub fn add_to_original_result(addition: &Addition) {
    let _ = ORIGINAL.try_with(|original| {
        if let Some(mut result) = original.take() {
            addition.apply_to_mcp(&mut result);
            original.set(Some(result));
        }
    });
}
