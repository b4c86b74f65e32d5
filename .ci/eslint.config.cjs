module.exports = [require("@eslint/js").configs.recommended, { languageOptions: { globals: { window: "readonly" } } }];
