import js from "@eslint/js";
import globals from "globals";

// Users' text must stay text, so nothing may turn a string into markup or code.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property }));

export default [
    js.configs.recommended,
    {
        languageOptions: { globals: globals.browser },
        rules: {
            eqeqeq: "error",
            "no-eval": "error",
            "no-new-func": "error",
            "no-restricted-properties": ["error", ...markup],
            "prefer-const": "error",
        },
    },
    { files: ["*.mjs"], languageOptions: { globals: globals.node } },
];
