//! Sending a call, and giving its answer as it came.
//!
//! The SDK's own `call_tool_once` makes a success of `{}`, though MCP requires `content`.

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CancelledNotificationParam, ClientRequest, RequestId,
    ServerResult,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::runtime::Handle;

/// Sends one `tools/call`. If this is dropped before the answer, the server is told to cancel it.
pub(super) async fn call_tool(
    peer: &Peer<RoleClient>,
    params: CallToolRequestParams,
) -> Result<ServerResult, ServiceError> {
    let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
    let options = PeerRequestOptions::no_options();
    let sent = peer.send_cancellable_request(request, options).await?;
    let mut cancel = CancelOnDrop {
        peer,
        unanswered: Some(sent.id.clone()),
    };
    let answer = sent.await_response().await;
    cancel.unanswered.take();
    answer
}

struct CancelOnDrop<'a> {
    peer: &'a Peer<RoleClient>,
    unanswered: Option<RequestId>,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.unanswered.take()
            && let Ok(runtime) = Handle::try_current()
        {
            let peer = self.peer.clone();
            let cancelled = CancelledNotificationParam::new(Some(id), None);
            runtime.spawn(async move { peer.notify_cancelled(cancelled).await });
        }
    }
}
