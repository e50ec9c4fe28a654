import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["vendor", "generated"] },
  js.configs.recommended,
  { files: ["app/**"], languageOptions: { globals: { ...globals.browser, Chart: "readonly" } } },
  { files: ["test/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-shadow": "error" } },
];
