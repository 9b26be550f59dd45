import { expect, test } from 'vitest'
import { mayConnect } from './addresses.ts'

const each = (text: string) => text.trim().split(/\s+/)

test('addresses that are not public are refused, in every form', () => {
  const addresses = each(`
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.169.254 168.63.129.16 172.16.0.1 172.31.255.255
    192.0.0.1 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 100::1 2001:db8::1 2001::1 2002:a00:1::
    ::ffff:127.0.0.1 ::ffff:a00:1 ::10.0.0.1 ::8.8.8.8 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1
    0177.0.0.1 2130706433 nonsense`)
  expect(addresses.filter((address) => mayConnect('host', address, []))).toEqual([])
})

test('public addresses pass', () => {
  const addresses = each('8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8')
  expect(addresses.filter((address) => !mayConnect('host', address, []))).toEqual([])
})

test.each([
  ['Wiki.Internal', 'wiki.internal.', '10.0.0.1', true],
  ['wiki.internal', 'wiki.internal.example', '10.0.0.1', false],
  ['*.corp.example', 'a.corp.example', '10.0.0.1', true],
  ['*.corp.example', 'acorp.example', '10.0.0.1', false],
  ['10.1.0.0/16', 'host', '::ffff:10.1.2.3', true],
  ['10.1.0.0/16', 'host', '10.2.0.1', false],
  ['10.1.0.0/16', 'host', 'fd00::1', false],
  ['fd00::/8', 'host', 'fd00::1', true],
  ['fd00:0::1', 'host', 'fd00::1', true],
  ['10.0.0.1', 'host', '10.0.0.2', false],
])('allowing %s, %s at %s passes: %s', (entry, host, address, passes) => {
  expect(mayConnect(host, address, [entry])).toBe(passes)
})
