/**
 * Runs in GraphiQL's page, before it renders. GraphiQL sends its Headers tab over HTTP alone, and has one for each tab
 * of the editor. This adds a field for one token for all of them, shown if the broker asks for a token, and gives both
 * to the WebSocket as well. The token is kept only as long as the browser's tab.
 */
export const TOKEN_SCRIPT = `
function renderWithToken(root, options) {
  const KEY = "tailwater.token";
  const token = sessionStorage.getItem(KEY);
  let typedHeaders = "";
  const typedToken = () => {
    try {
      return Object.entries(JSON.parse(typedHeaders)).find(([name]) => name.toLowerCase() === "authorization")?.[1];
    } catch {
      return undefined;
    }
  };
  const keptToken = token ? { authorization: "Bearer " + token } : {};
  YogaGraphiQL.renderYogaGraphiQL(root, {
    ...options,
    shouldPersistHeaders: false,
    onEditHeaders: (text) => { typedHeaders = text; },
    onTabChange: ({ tabs, activeTabIndex }) => { typedHeaders = tabs[activeTabIndex].headers; },
    additionalHeaders: () => (typedToken() ? {} : keptToken),
    connectionParams: () => (typedToken() ? { authorization: typedToken() } : { ...keptToken }),
  });

  const form = document.querySelector("#token-bar");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem(KEY, form.querySelector("input").value.replace(/^\\s*bearer\\s|[^!-~]/gi, ""));
    location.reload();
  });
  fetch("?query={__typename}", { headers: { accept: "application/json", ...keptToken } }).then(async (response) => {
    const isRefused = response.status === 401;
    const problem = isRefused && token ? (await response.json()).errors[0].message : "This broker needs a token.";
    form.querySelector("output").textContent = isRefused ? problem : "A token is in use. Leave this empty to forget it.";
    form.hidden = !isRefused && !token;
  });
}
`;

export const TOKEN_BAR = `
<style>
  body { display: flex; flex-direction: column; height: 100vh }
  #root { flex: 1; min-height: 0 }
  #token-bar:not([hidden]) { display: flex; flex-wrap: wrap; gap: 6px 12px; align-items: center }
  #token-bar { padding: 8px 16px; font: 14px system-ui, sans-serif; background: #212a3b; color: #fff }
  #token-bar input { flex: 0 1 24em; padding: 4px 8px }
  #token-bar button { padding: 4px 12px }
</style>
<form id="token-bar" hidden>
  <label for="token">Token</label>
  <input id="token" type="password" autocomplete="off">
  <button>Use token</button>
  <output></output>
</form>
`;
