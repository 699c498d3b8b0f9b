// Served as /widget.js. It defines `wfChat` at once, so that a page can call it before the rest has loaded.

(() => {
  const script = document.currentScript;
  if (!(script instanceof HTMLScriptElement)) throw new Error('wf: load widget.js by a <script> without type="module"');
  if (window.wfChat?.signIn) return;
  /** @type {Promise<WfChat>} */
  const chat = import(new URL("widget/main.js", script.src).href).then((it) => it.mount(script.dataset));
  window.wfChat = {
    open: () => chat.then((it) => it.open()),
    close: () => chat.then((it) => it.close()),
    signIn: (customer) => chat.then((it) => it.signIn(customer)),
    signOut: () => chat.then((it) => it.signOut()),
    newConversation: () => chat.then((it) => it.newConversation()),
  };
})();
