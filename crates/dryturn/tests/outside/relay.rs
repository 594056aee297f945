use serde_json::json;
use wiremock::ResponseTemplate;

use crate::project::{Project, Ran};
use crate::provider::{Provider, says};
use crate::puppet;

const KEY: &str = "planted-0123456789";
const LIVE: &str = "{name: s, mode: real, input: Hi., expect: [contains: Hello]}";

fn live(provider: &Provider, input: &str) -> Project {
    let scenario = LIVE.replace("Hi.", input);
    let file = format!(
        "{}\nmodel: {}\nscenarios: [{scenario}]",
        puppet(""),
        provider.yaml("")
    );
    Project::with(&[("evals/a.eval.yaml", &file)])
}

crate::tests! {
    fn an_inherited_azure_endpoint_or_key_does_not_reach_the_agent() {
        let shows = "echo $AZURE_OPENAI_ENDPOINT $AZURE_OPENAI_API_KEY $AZURE_OPENAI_AD_TOKEN $ANTHROPIC_FOUNDRY_RESOURCE end";
        let checks = "[contains: 'http://127.0.0.1:', contains: ' dryturn-dummy-key dryturn-dummy-key end']";
        let file = format!("agent: {{run: [sh, -c, '{shows}']}}\nscenarios: [{{name: s, input: Hi., expect: {checks}}}]");
        let project = Project::with(&[("evals/a.eval.yaml", &file)]);
        let inherited = [
            ("AZURE_OPENAI_ENDPOINT", "https://shop.invalid"),
            ("AZURE_OPENAI_API_KEY", KEY),
            ("AZURE_OPENAI_AD_TOKEN", KEY),
            ("ANTHROPIC_FOUNDRY_RESOURCE", "shop"),
        ];
        Ran::of(project.command("eval").envs(inherited)).ends(0, "1 passed");
    }

    fn a_providers_error_that_the_agent_was_given_is_no_pass() {
        let provider = Provider::start(|number, _| match number {
            1 => ResponseTemplate::new(503).set_body_json(json!({"error": {"message": "Busy."}})),
            _ => says("Hello."),
        });
        let project = live(&provider, "Hi.");
        project.run("eval").ends(1, "1 errored").ends(1, "Busy.");
        project.run("eval").ends(0, "1 passed");
    }

    fn an_answer_from_a_reply_that_stopped_short_completes_no_turn() {
        for (reason, code, said) in [("length", 1, "cut_off"), ("content_filter", 1, "refused"), ("stop", 0, "1 passed")] {
            let message = json!({"role": "assistant", "content": "Hello"});
            let reply = json!({"choices": [{"message": message, "finish_reason": reason}]});
            let provider = Provider::start(move |_, _| ResponseTemplate::new(200).set_body_json(&reply));
            live(&provider, "Hi.").run("eval").ends(code, said);
        }
    }

    fn a_secret_in_a_relayed_request_is_not_sent() {
        let provider = Provider::start(|_, _| says("Hello."));
        let project = live(&provider, KEY);
        Ran::of(project.command("eval").env("SHOP_API_KEY", KEY)).ends(0, "1 passed");
        assert_eq!(provider.requests()[0]["messages"][0]["content"], "[key removed]");
    }
}
