import { expect, test } from 'vitest';
import { secretValuesIn } from '../../native-host/policy/secret-values.ts';

test.each([
  ['API_TOKEN=correct-horse-battery', 'correct-horse-battery'],
  ['\ufeffexport Api_Token = "correct horse battery" # staging\r\n', 'correct horse battery'],
  ['  "client_secret": "correct-horse-battery",', 'correct-horse-battery'],
  ['- password: correct-horse-battery', 'correct-horse-battery'],
  ['//packages.example/:_authToken=correct-horse-battery', 'correct-horse-battery'],
  ['VITE_MAPS=pk.3f9a1c7be2d04a68', 'pk.3f9a1c7be2d04a68'],
  ['DATABASE_URL=postgres://shop:s3cret@db.example/shop', 'shop:s3cret@'],
  ['DB_PASSWORD=postgres', 'DB_PASSWORD=postgres'],
])('%j gives %j', (text, value) => {
  expect(secretValuesIn(text)).toEqual([value]);
});

test('ordinary settings give nothing', () => {
  const text = 'NODE_ENV=development\nPORT=3000\nAPP=my-shop-prod-2024\nAPI=https://api.example/v2\nTOKEN=\n# a note';
  expect(secretValuesIn(text)).toEqual([]);
});
