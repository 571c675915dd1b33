import { createProgram } from './program.ts';
import { failureText } from './report.ts';

try {
  await createProgram().parseAsync();
} catch (error) {
  console.error(failureText(error));
  process.exitCode = 1;
}
