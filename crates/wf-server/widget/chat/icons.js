import { svg } from "./dom.js";

const CIRCLE = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const PATHS = {
  alert: "M12 4L2.5 20h19zM12 10v4M12 17v.01",
  back: "M14 6l-6 6 6 6",
  chat: "M4 5h16v11H10l-5 4v-4H4z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${CIRCLE}M12 7v5l3 2`,
  compose: "M11 5H5v14h14v-6M10 14l1-4 7-7 3 3-7 7z",
  cross: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  down: "M12 5v14M6 13l6 6 6-6",
  eye: "M2 12c3-5 6-7 10-7s7 2 10 7c-3 5-6 7-10 7s-7-2-10-7zM9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  fork: "M7 4v16M7 14c0-4 10-1 10-7V4",
  forward: "M10 6l6 6-6 6",
  graph: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  home: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H10",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6v.01M4.5 12v.01M4.5 18v.01",
  minus: "M5 12h14",
  person: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c1-4 4-6 8-6s7 2 8 6",
  plus: "M5 12h14M12 5v14",
  question: `${CIRCLE}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 17v.01`,
  queue: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  send: "M12 19V5M6 11l6-6 6 6",
  spend: "M5 20v-7M12 20V4M19 20V9",
  test: "M9 3h6M10 3v6l-5 10a1.4 1.4 0 0 0 1 2h12a1.4 1.4 0 0 0 1-2L14 9V3M7.5 15h9",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
