import { resolve } from 'node:path';
import type { Command } from 'commander';
import * as z from 'zod';
import { Failure } from '../../protocol/errors.ts';
import { readConfig } from '../config/file.ts';
import { findHome } from '../home.ts';
import { configSchema, flatten } from '../policy/config.ts';
import { changeConfig } from './change-config.ts';
import { reports } from './report.ts';

/** The keys that hold one value. Lists, such as the sites, have commands of their own. */
function settings(schema: z.core.$ZodType = configSchema, key = ''): [string, z.core.$ZodType][] {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault || schema instanceof z.ZodOptional) {
    return settings(schema.unwrap(), key);
  }
  if (schema instanceof z.ZodObject) {
    return Object.entries(schema.shape).flatMap(([name, inner]) => settings(inner, key ? `${key}.${name}` : name));
  }
  return schema instanceof z.ZodRecord || key === 'version' ? [] : [[key, schema]];
}

function setting(typed: string): [string, z.core.$ZodType] {
  const found = settings().find(([key]) => key.toLowerCase() === typed.trim().toLowerCase());
  if (found) return found;
  throw new Failure(
    'invalid_input',
    `There is no setting ${typed}. There are: ${settings()
      .map(([key]) => key)
      .join(', ')}.`,
  );
}

function readValue(key: string, schema: z.core.$ZodType, typed: string): unknown {
  const text = typed.trim();
  if (text === '') return undefined;
  if (schema instanceof z.ZodBoolean) return z.stringbool().safeParse(text).data ?? text;
  if (schema instanceof z.ZodNumber) return Number(text);
  if (schema instanceof z.ZodEnum) return text.toLowerCase();
  if (schema instanceof z.ZodArray) return text.split(/[\s,]+/).filter(Boolean);
  return key.endsWith('.path') && text.includes('/') ? resolve(text) : text;
}

function withValue(object: unknown, [name, ...rest]: string[], value: unknown): unknown {
  if (name === undefined) return value;
  const entries = z.record(z.string(), z.unknown()).catch({}).parse(object);
  return { ...entries, [name]: withValue(entries[name], rest, value) };
}

const show = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

export function addConfigCommands(program: Command): void {
  const config = program.command('config').description('settings');
  reports(config.command('get <key>').description('show one setting'), ({ args: [typed = ''] }) => {
    const value = new Map(flatten(readConfig(findHome()))).get(setting(typed)[0]);
    return { data: value ?? null, lines: [show(value)] };
  });
  config
    .command('set <key> <value>')
    .description('change a setting; "" restores its default')
    .action(async (typedKey: string, typed: string) => {
      const [key, schema] = setting(typedKey);
      const stored = await changeConfig((now) => withValue(now, key.split('.'), readValue(key, schema, typed)));
      console.log(`${key} = ${show(new Map(flatten(stored)).get(key))}`);
    });
  reports(config.command('list').description('show all settings'), () => {
    const data = readConfig(findHome());
    return { data, lines: flatten(data).map(([key, value]) => `${key} = ${show(value)}`) };
  });
}
