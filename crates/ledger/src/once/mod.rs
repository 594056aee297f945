//! One effect by key, with no agent around it.
//!
//! An effect is stored as a conversation of one call, under an id that no conversation may have. So
//! leases, recovery, doubts and the audit log follow the same rules as they do for a tool's call.

mod error;
mod request;
mod rules;
mod stored;

use std::time::Duration;

use dryturn_trajectory::{Choice, Resolution};
use serde::Serialize;
use serde_json::Value;

use crate::decision::require_name;
use crate::rows::EFFECT_ID_PREFIX;
use crate::work::NOT_ATOMIC;
use crate::{Conversation, Effect, Ledger, LedgerError, Next, ToolOutcome, Work};
pub use error::OnceError;
use request::Request;
pub use stored::{EffectPage, EffectState, StoredEffect};

/// The position of an effect's only call.
const CALL: usize = 0;
/// Well within what Postgres can index.
const MAX_KEY_BYTES: usize = 512;
/// How often to look at an effect that another worker is running.
const POLL: Duration = Duration::from_millis(50);

/// One effect, named by a key that the application chooses.
///
/// The first call with a key runs the effect and stores what came of it. Each later call, from any
/// process, gives that again and runs nothing. A call that arrives meanwhile waits for it. With other
/// arguments, or by another of the three methods, the call is [`OnceError::KeyReused`].
///
/// | The effect | Method | Promise |
/// |---|---|---|
/// | Writes to the ledger's own database | [`transact`](Self::transact) | Exactly once |
/// | Asks a service that drops repeats by key | [`idempotent`](Self::idempotent) | Sent again after a crash |
/// | Does anything else | [`at_most_once`](Self::at_most_once) | In doubt after a crash |
///
/// ```
/// use dryturn_ledger::{Ledger, OnceError, Resolution, ToolOutcome};
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), OnceError> {
/// let ledger = Ledger::in_memory()?;
/// let payout = ledger.once("payout/A-17");
/// let arguments = json!({"pence": 4200});
/// let wire = || async { ToolOutcome::Unknown("the bank did not answer".into()) };
///
/// let first = payout.at_most_once(&arguments, wire).await;
/// assert!(matches!(first, Err(OnceError::InDoubt(_))));
///
/// // The bank's statement shows that it was paid.
/// payout.resolve(Resolution::Ran { result: json!("tx-9") }, "ann").await?;
/// assert_eq!(payout.at_most_once(&arguments, wire).await?, "tx-9");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Once {
    ledger: Ledger,
    key: String,
    pause: Option<String>,
}

impl Ledger {
    /// The effect with this key, which is 1 to 512 bytes long. It exists once it has been started.
    pub fn once(&self, key: impl Into<String>) -> Once {
        Once {
            ledger: self.clone(),
            key: key.into(),
            pause: None,
        }
    }
}

impl Once {
    /// Commits `work` and its result in one transaction, unless the key has a result already.
    ///
    /// `arguments` is an object that holds all on which the work depends. Work that fails is undone,
    /// and its failure is the key's result.
    pub async fn transact(
        &self,
        arguments: impl Serialize,
        work: Work,
    ) -> Result<Value, OnceError> {
        if work.is_script() {
            return Err(OnceError::Invalid(NOT_ATOMIC.to_owned()));
        }
        let request = Request::new(&self.key, arguments, Effect::Transactional)?;
        let mut rows = self.load().await?;
        if rows.rows().turns.is_empty() {
            let transacted = request.begin(&mut rows)?.transact(CALL, work).await;
            match transacted {
                // Another worker was first, and nothing of ours was committed.
                Err(LedgerError::LeaseLost) => rows = self.load().await?,
                other => other?,
            }
        }
        request.result(&rows).unwrap_or(Err(OnceError::NoSuchKey))
    }

    /// Runs `body` unless the key has been started before.
    ///
    /// If `body` gives [`ToolOutcome::Unknown`], panics or is dropped, or the process dies, nobody
    /// knows whether it acted. The key is then [`OnceError::InDoubt`] until it is
    /// [resolved](Self::resolve).
    pub async fn at_most_once<F: Future<Output = ToolOutcome>>(
        &self,
        arguments: impl Serialize,
        body: impl FnMut() -> F,
    ) -> Result<Value, OnceError> {
        let request = Request::new(&self.key, arguments, Effect::AtMostOnce)?;
        self.run_outside(request, body).await
    }

    /// Runs `body` unless the key has a result. It is given the key, which it must send to a service
    /// that acts only once for each key.
    ///
    /// After a crash, the next call runs it again. After [`ToolOutcome::Unknown`] it runs again at
    /// once, and is [`OnceError::Abandoned`] after three attempts.
    pub async fn idempotent<F: Future<Output = ToolOutcome>>(
        &self,
        arguments: impl Serialize,
        mut body: impl FnMut(String) -> F,
    ) -> Result<Value, OnceError> {
        let request = Request::new(&self.key, arguments, Effect::Idempotent)?;
        self.run_outside(request, || body(self.key.clone())).await
    }

    /// Holds [`resolve`](Self::resolve) and [`abandon`](Self::abandon) to the attempt that a
    /// [`StoredEffect`] showed. After another attempt they fail with [`LedgerError::PauseOver`].
    #[must_use]
    pub fn at_pause(self, pause: impl Into<String>) -> Self {
        let pause = Some(pause.into());
        Self { pause, ..self }
    }

    /// Settles an effect that is in doubt, with `by` on record. After `NeverActed` or `Retry`, the
    /// next call with the key runs it.
    pub async fn resolve(&self, resolution: Resolution, by: &str) -> Result<(), OnceError> {
        require_name(by)?;
        let choice = Choice::Resolve(resolution);
        let mut rows = self.handle()?;
        rows.refresh_existing().await?;
        rows.update(|rows, now| {
            rows.recover_effect(now);
            rows.decide(CALL, &choice, by, now, None)?;
            rows.end_settled_effect();
            Ok(true)
        })
        .await?;
        Ok(())
    }

    /// Gives up on an unfinished effect, with `by` on record. One that is running still stores its result.
    pub async fn abandon(&self, by: &str) -> Result<(), OnceError> {
        Ok(self.handle()?.cancel(by).await?)
    }

    /// Deletes a finished effect. The next call with its key runs as if it were the first.
    pub async fn forget(&self) -> Result<(), OnceError> {
        Ok(self.handle()?.delete().await?)
    }

    /// What is stored under the key, if anything.
    pub async fn stored(&self) -> Result<Option<StoredEffect>, OnceError> {
        Ok(StoredEffect::of(&self.load().await?))
    }

    async fn run_outside<F: Future<Output = ToolOutcome>>(
        &self,
        request: Request<'_>,
        mut body: impl FnMut() -> F,
    ) -> Result<Value, OnceError> {
        let mut rows = self.load().await?;
        loop {
            if let Some(result) = request.result(&rows) {
                return result;
            }
            match attempt(&request, &mut rows, &mut body).await {
                Ok(()) => continue,
                Err(LedgerError::LeaseLost) => {}
                Err(LedgerError::Held { .. }) => tokio::time::sleep(POLL).await,
                Err(error) => return Err(error.into()),
            }
            rows = self.load().await?;
        }
    }

    /// A new handle on the effect's rows. Each has a claim of its own.
    fn handle(&self) -> Result<Conversation, OnceError> {
        if self.key.trim().is_empty() || self.key.len() > MAX_KEY_BYTES || self.key.contains('\0') {
            return Err(OnceError::Invalid(format!(
                "a key must not be blank, hold a NUL or be longer than {MAX_KEY_BYTES} bytes"
            )));
        }
        let rows = self
            .ledger
            .effect_rows(format!("{EFFECT_ID_PREFIX}{}", self.key));
        Ok(match &self.pause {
            Some(pause) => rows.at_pause(pause),
            None => rows,
        })
    }

    async fn load(&self) -> Result<Conversation, OnceError> {
        let mut rows = self.handle()?;
        rows.refresh().await?;
        Ok(rows)
    }
}

/// Runs `body` once under a lease, if the effect is due to run. On success `rows` are as stored.
async fn attempt<F: Future<Output = ToolOutcome>>(
    request: &Request<'_>,
    rows: &mut Conversation,
    body: impl FnOnce() -> F,
) -> Result<(), LedgerError> {
    let lease = if rows.rows().turns.is_empty() {
        Some(request.begin(rows)?)
    } else {
        rows.claim().await?
    };
    let Some(mut lease) = lease else {
        return Ok(());
    };
    if lease.next().await? != Next::Call(CALL) {
        return Ok(());
    }
    lease.start(CALL, request.effect).await?;
    let outcome = lease.keep_while(body()).await?;
    lease.finish(CALL, outcome).await
}
