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
  ['DATABASE_URL=postgres://postgres:postgres@db/shop', 'DATABASE_URL=postgres://postgres:postgres@db/shop'],
  ['SESSION_COOKIE_NAME=shopping_cart', 'SESSION_COOKIE_NAME=shopping_cart'],
  ['JWT_ISSUER=acme-storefront', 'JWT_ISSUER=acme-storefront'],
  ['AUTH_SERVER=http://localhost:3000', 'AUTH_SERVER=http://localhost:3000'],
  ['CREDENTIALS=./service-account.json', 'CREDENTIALS=./service-account.json'],
  ['DB_PASSWORD_STAGING=correct-horse-battery', 'correct-horse-battery'],
  ['AUTH_NAME=3f9a1c7be2d04a68', '3f9a1c7be2d04a68'],
])('%j gives %j', (text, value) => {
  expect(secretValuesIn(text)).toEqual([value]);
});

test('ordinary settings give nothing', () => {
  const text = 'NODE_ENV=development\nPORT=3000\nAPP=my-shop-prod-2024\nAPI=https://api.example/v2\nTOKEN=\n# a note';
  expect(secretValuesIn(text)).toEqual([]);
});
