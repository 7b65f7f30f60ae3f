import { createJiti, type Jiti } from 'jiti';
import * as api from '../../index.js';

/**
 * Loads a user's TypeScript. Its imports of `gstream-gpu` get the running engine, wherever the file is and whatever is
 * installed beside it.
 */
export function moduleLoader(options: { readonly moduleCache?: boolean } = {}): Jiti {
  return createJiti(import.meta.url, {
    ...options,
    fsCache: false,
    tryNative: false,
    virtualModules: { 'gstream-gpu': api },
  });
}
