// What the page shows, kept after the `#` of its address so that a reload or a link brings it back.

// Each is null if the address does not name it. `run` is a position in the scenario's runs, from 0.
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    scenario: fields.get("scenario"),
    run: fields.has("run") ? Number(fields.get("run")) - 1 : null,
    status: fields.get("status"),
    search: fields.get("search"),
  };
}

function formatAddress({ scenario, run, status, search }) {
  const fields = new URLSearchParams();
  if (scenario != null) fields.set("scenario", scenario);
  if (run != null) fields.set("run", run + 1);
  if (status) fields.set("status", status);
  if (search) fields.set("search", search);
  return `#${fields}`;
}

// It adds nothing to the history, so that Back leaves the page.
function changeAddress(changes) {
  history.replaceState(null, "", formatAddress({ ...readAddress(), ...changes }));
}
