import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist/", "tests/generated/"] },
  js.configs.recommended,
  ...typescript.configs.recommendedTypeChecked.map((config) => ({ ...config, files: ["src/**"] })),
  { files: ["src/**"], languageOptions: { parserOptions: { projectService: true } } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["tests/*.ts"] })),
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
