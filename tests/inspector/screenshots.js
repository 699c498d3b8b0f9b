// Saves a picture of every view, in both themes and at both widths: node tests/inspector/screenshots.js FOLDER

import { photograph } from "./support.js";
import { tour } from "./tour.js";

await photograph(tour, process.argv[2]);
