import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['dist/', 'native/', '**/target/']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  // A declared class has `#private` only to say that it cannot be imitated.
  { files: ['index.d.ts'], rules: { 'no-unused-private-class-members': 'off' } },
  {
    files: ['js/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['examples/frontend/**', 'examples/*/page.mjs'], languageOptions: { globals: globals.browser } },
  // `rig` is the global of these folders' pages.
  {
    files: ['__test__/renderer/**', 'bench/suites/renderer.mjs', 'bench/support/renderer/**'],
    languageOptions: { globals: { ...globals.browser, rig: 'readonly' } },
  },
  { files: ['**/*.cjs'], languageOptions: { sourceType: 'commonjs' } },
);
