import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  {
    files: ["lib/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-eval": "error",
      "no-restricted-syntax": [
        "error",
        ...MARKUP_SINKS.map((name) => ({
          selector: `Identifier[name=${name}]`,
          message: "A profile's text stays text.",
        })),
        {
          selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier, ExportDefaultDeclaration, ExportSpecifier",
          message: "The files are joined into one scope, so only plain named imports and exports work.",
        },
      ],
    },
  },
  { files: ["test/**/*.js", "bench/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
