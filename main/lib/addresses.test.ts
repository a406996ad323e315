import { expect, test } from 'vitest'
import { classifyAddress } from './addresses.ts'

const OWN = ['192.168.1.5/24', '2a01:4f8:1:2::5/64']

test.each(
  Object.entries({
    public: '8.8.8.8 ::ffff:8.8.8.8 2606:4700::1111 172.32.0.1',
    own: '127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 ::ffff:7f00:1 192.168.1.5 ::ffff:192.168.1.5 2a01:4f8:1:2::5',
    metadata: '169.254.169.254 ::ffff:169.254.169.254 fe80::1%eth0 fd00:ec2::254 100.100.100.200',
    private: '10.0.0.1 172.16.0.1 192.168.1.6 100.64.0.1 fd12::1 2a01:4f8:1:2::6',
    special:
      '224.0.0.1 255.255.255.255 ff02::1 64:ff9b::7f00:1 2002:7f00:1:: ::7f00:1 ::8.8.8.8 0x7f.1 example.com',
  }),
)('%s addresses are told apart', (kind, addresses) => {
  for (const address of addresses.split(' ')) expect(classifyAddress(address, OWN), address).toBe(kind)
})
