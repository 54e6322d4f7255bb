import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['dist/', 'native/', '**/target/']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['js/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    files: ['examples/frontend/**', '__test__/renderer/**', 'bench/suites/renderer*/**'],
    languageOptions: { globals: globals.browser },
  },
);
