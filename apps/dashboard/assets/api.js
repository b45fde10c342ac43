// Calling the API, and polling it through restarts.

const TOKEN = "plygrid-token";
const POLL_MS = 1000;
const TIMEOUT_MS = 30000;
const UNREACHABLE = "The coordinator does not answer.";

export const token = {
  get: () => localStorage.getItem(TOKEN),
  set: (text) => (text ? localStorage.setItem(TOKEN, text) : localStorage.removeItem(TOKEN)),
};

export function notify(text) {
  const notice = document.getElementById("notice");
  if (notice.textContent !== text) notice.textContent = text;
}

// A failure has the `status` of the response, or 0 if there was none, and the `field` at fault.
export async function request(path, body) {
  const response = await fetch(`api/v1/${path}`, {
    method: body ? "POST" : "GET",
    headers: token.get() ? { Authorization: `Bearer ${token.get()}` } : {},
    body: body instanceof ArrayBuffer ? body : JSON.stringify(body),
    signal: body ? null : AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  if (response?.ok) return response;
  if (response?.status === 401) dispatchEvent(new Event("unauthorized"));
  const { error = UNREACHABLE, field = null } = (await response?.json().catch(() => null)) ?? {};
  throw Object.assign(new Error(error), { status: response?.status ?? 0, field });
}

export const call = async (path, body) => (await request(path, body)).json();

// Runs `step` every second while the view is open and the tab is visible, until it returns false. Returns a function
// that runs it again at once.
export function poll(signal, step) {
  let [timer, isBusy, isWanted] = [null, false, false];
  async function turn() {
    clearTimeout(timer);
    isWanted = isBusy;
    if (signal.aborted || document.hidden || isBusy) return;
    isBusy = true;
    let goesOn = true;
    try {
      goesOn = (await step()) !== false;
      if (!signal.aborted) notify("");
    } catch (error) {
      if (!signal.aborted) notify(error.status >= 400 ? error.message : `${error.message} Trying again…`);
    }
    isBusy = false;
    if (goesOn || isWanted) timer = setTimeout(turn, isWanted ? 0 : POLL_MS);
  }
  document.addEventListener("visibilitychange", turn, { signal });
  turn();
  return turn;
}
