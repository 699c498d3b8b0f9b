// Saves a picture of the widget in each state, in both themes and at both widths: node tests/widget/screenshots.js FOLDER

import { photograph } from "../inspector/support.js";
import { tour } from "./tour.js";

await photograph(tour, process.argv[2]);
