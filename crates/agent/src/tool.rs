//! A tool: what the model is told, what the ledger promises, and the body.

use std::sync::Arc;
use std::time::Duration;

use dryturn_hitl::Question;
use dryturn_ledger::rusqlite::Connection;
use dryturn_ledger::{Approval, Effect, ToolPolicy};
use dryturn_messages::{Arguments, KeyOrder, Schema, ToolSpec, WrittenJson};
use dryturn_trajectory::ReviewChoice;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::body::Kind;
use crate::{AgentError, Body, Context, ToolError};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Something that an agent can do. Clones are cheap.
///
/// ```
/// use dryturn_agent::{Effect, Tool};
/// use serde_json::json;
///
/// /// Finds an order.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Lookup {
///     number: String,
/// }
///
/// let lookup = Tool::new("lookup_order", async |order: Lookup, _| Ok(order.number))
///     .effect(Effect::Idempotent);
/// assert_eq!(lookup.spec().description, "Finds an order.");
/// assert!(lookup.check(&json!({"number": 17})).is_err());
/// ```
#[derive(Clone)]
#[must_use]
pub struct Tool {
    pub(crate) spec: Arc<ToolSpec>,
    pub(crate) policy: ToolPolicy,
    pub(crate) body: Body,
    /// Shared with its clones, until one is given another body or gate.
    pub(crate) identity: Arc<()>,
    pub(crate) timeout: Duration,
    pub(crate) schema: Result<Option<Schema>, String>,
    /// What an MCP server's list says of it beyond its spec.
    mcp_listing: Option<Arc<Map<String, Value>>>,
    /// A type can ask more of its arguments than its schema says.
    parses: fn(&Value) -> Result<(), String>,
}

impl Tool {
    /// An async tool, at most once and never gated. Its schema and description come from `A`.
    pub fn new<A, R, F>(name: &str, body: impl Fn(A, Context) -> F + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, ToolError>> + Send + 'static,
    {
        Self::untyped(name, Body::new(body)).typed::<A>()
    }

    /// A transactional tool on SQLite: its writes commit with its result, exactly once.
    pub fn transactional<A: DeserializeOwned + JsonSchema, R: Serialize>(
        name: &str,
        body: impl Fn(A, &Connection, &Context) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        Self::untyped(name, Body::sqlite(body))
            .typed::<A>()
            .effect(Effect::Transactional)
    }

    /// Adds a body for the database on which the tool's own cannot run, such as a `Body::postgres`.
    pub fn or(self, other: Body) -> Self {
        Self {
            body: self.body.or(other),
            identity: Arc::default(),
            ..self
        }
    }

    /// A tool that takes any object, at most once and never gated.
    pub fn untyped(name: &str, body: Body) -> Self {
        let spec = ToolSpec {
            name: name.to_owned(),
            description: String::new(),
            parameters: json!({"type": "object"}),
        };
        Self {
            spec: Arc::new(spec),
            policy: ToolPolicy::default(),
            body,
            identity: Arc::default(),
            timeout: DEFAULT_TIMEOUT,
            schema: Ok(None),
            mcp_listing: None,
            parses: |_| Ok(()),
        }
    }

    /// A tool that a program with its own loop runs itself. It has no body here, only a policy.
    pub fn own(name: &str) -> Self {
        Self::untyped(name, Body(Kind::Own))
    }

    pub(crate) fn ask_user() -> Self {
        let parses = |arguments: &Value| Question::parse(0, arguments).map(drop);
        Self {
            spec: Arc::new(Question::tool()),
            parses,
            ..Self::untyped("", Body(Kind::Question))
        }
    }

    /// Takes the schema and the description from the type of the arguments.
    pub fn typed<A: DeserializeOwned + JsonSchema>(self) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.meta_schema = None);
        let mut schema = settings.into_generator().into_root_schema_for::<A>();
        let description = schema.remove("description");
        schema.remove("title");
        // Providers take only objects, and `Value` has the empty schema.
        schema
            .ensure_object()
            .entry("type")
            .or_insert_with(|| "object".into());
        // The schema of what `A` serializes to requires its optional fields too, in their order.
        let generator = SchemaSettings::draft2020_12()
            .for_serialize()
            .into_generator();
        let written = WrittenJson {
            value: schema.to_value(),
            order: KeyOrder::of_required(generator.into_root_schema_for::<A>().as_value()),
        };
        let tool = self.with_schema(Schema::try_from(written));
        let parses = |arguments: &Value| {
            A::deserialize(arguments)
                .map(drop)
                .map_err(|cause| cause.to_string())
        };
        let description = description.as_ref().and_then(Value::as_str);
        Self {
            parses,
            ..tool.description(description.unwrap_or_default())
        }
    }

    /// Sets its parameters, or else the reason that it cannot be used.
    pub(crate) fn with_schema(self, schema: Result<Schema, String>) -> Self {
        match schema {
            Ok(schema) => self.parameters(schema),
            Err(why) => Self {
                schema: Err(why),
                ..self
            },
        }
    }

    /// Sets what the model is told that the tool is for.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.spec).description = description.into();
        self
    }

    /// Sets the schema that arguments must meet, in place of any that came from a type.
    pub fn parameters(mut self, schema: Schema) -> Self {
        Arc::make_mut(&mut self.spec).parameters = schema.json().clone();
        Self {
            schema: Ok(Some(schema)),
            parses: |_| Ok(()),
            ..self
        }
    }

    /// Sets the promise over a crash.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.policy.effect = effect;
        self
    }

    /// Sets when a call waits for a review.
    pub fn approval(mut self, approval: Approval) -> Self {
        self.policy.approval = approval;
        self.identity = Arc::default();
        self
    }

    /// Sets what a reviewer may choose. The default is everything.
    pub fn allowed_decisions(mut self, allowed: impl IntoIterator<Item = ReviewChoice>) -> Self {
        self.policy.allowed_decisions = allowed.into_iter().collect();
        self
    }

    /// Sets how long the body may take. The default is a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Replaces the body and keeps all else, as a stub does.
    pub fn body(mut self, body: Body) -> Self {
        // An MCP client would refuse a result of the new body that did not fit the old one's schema.
        if let Some(listing) = &mut self.mcp_listing {
            Arc::make_mut(listing).remove("outputSchema");
        }
        Self {
            body,
            identity: Arc::default(),
            ..self
        }
    }

    /// Sets further fields for its entry in an MCP list of tools, such as `annotations`. They are
    /// for the client to read, and change nothing about how it is run.
    pub fn mcp_listing(mut self, fields: Map<String, Value>) -> Self {
        self.mcp_listing = Some(Arc::new(fields));
        self
    }

    /// The fields that [`mcp_listing`](Self::mcp_listing) has set.
    pub fn mcp_fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.mcp_listing.iter().flat_map(|fields| fields.iter())
    }

    /// What the model is told.
    pub fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// What the ledger is told.
    pub fn policy(&self) -> &ToolPolicy {
        &self.policy
    }

    /// What its arguments must meet, if anything.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref().ok()?.as_ref()
    }

    /// Whether it is `ask_user`, which a person answers.
    pub fn is_question(&self) -> bool {
        matches!(self.body.0, Kind::Question)
    }

    /// Whether it has no body, because a program runs it itself.
    pub fn is_own(&self) -> bool {
        matches!(self.body.0, Kind::Own)
    }

    /// Whether there is code to run for it here.
    pub(crate) fn has_a_body(&self) -> bool {
        matches!(self.body.0, Kind::Async(_) | Kind::Work(..))
    }

    /// Checks that the tool can be used.
    pub fn verify(&self) -> Result<(), AgentError> {
        if let Err(why) = &self.schema {
            return Err(self.fault(why));
        }
        if self.spec.name.trim().is_empty() {
            return Err(self.fault("it has no name"));
        }
        if let Some(kind) = self.spec.parameters["type"].as_str()
            && kind != "object"
        {
            return Err(self.fault(&format!(
                "its `parameters` have the type `{kind}`, but a model's arguments are always an \
                 object; put them under `properties`"
            )));
        }
        if self.policy.allowed_decisions.is_empty() {
            return Err(self.fault("it allows a reviewer no decision"));
        }
        // One with no body may yet be given one.
        let can_be_transactional = self.body.can_be_transactional() || self.is_own();
        if self.policy.effect == Effect::Transactional && !can_be_transactional {
            let why = "it is transactional, but its body acts outside the ledger's database";
            return Err(self.fault(why));
        }
        Ok(())
    }

    pub(crate) fn fault(&self, cause: &str) -> AgentError {
        AgentError {
            tool: self.spec.name.clone(),
            cause: cause.to_owned(),
        }
    }

    /// Whether it can be run with `arguments`, and if not, why.
    pub fn check(&self, arguments: &Value) -> Result<(), String> {
        let misfit = |why| format!("the arguments do not fit {}: {why}", self.spec.name);
        if let Some(schema) = self.schema() {
            schema.check(arguments).map_err(misfit)?;
        }
        (self.parses)(arguments).map_err(misfit)
    }

    /// The arguments as an object that it can be run with, or why they are not one.
    pub fn validate<'a>(&self, arguments: &'a Arguments) -> Result<&'a Value, String> {
        let object = arguments.object()?;
        self.check(object)?;
        Ok(object)
    }
}
