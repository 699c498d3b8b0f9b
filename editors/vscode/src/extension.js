const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;
/** Restarts wait for each other, so that only one server ever runs. */
let restarting = Promise.resolve();

/** @returns {Promise<void>} */
async function start() {
  const command = vscode.workspace.getConfiguration("wf").get("path", "wf");
  // Another extension may have claimed .ron files for the language `ron`.
  const documentSelector = ["wf", "ron"].flatMap((language) => [
    { language, scheme: "file" },
    { language, scheme: "untitled" },
  ]);
  client = new LanguageClient("wf", "wf", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Cannot run "${command} lsp". Install wf, or name it in the setting wf.path.`);
  }
}

/** @returns {Promise<void>} */
async function deactivate() {
  // It throws if the server never started, or has died.
  await client?.dispose().catch(() => {});
}

/** @returns {Promise<void>} */
function restart() {
  restarting = restarting.then(deactivate).then(start);
  return restarting;
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("wf.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("wf.path") && restart()),
  );
  return restart();
}

module.exports = { activate, deactivate };
